import { openOverlay } from "@/app/overlay";
import { onDemand } from "@/lib/on-demand";

const Palette = onDemand(() => import("./palette"), "Palette");
const Shortcuts = onDemand(() => import("./shortcuts"), "Shortcuts");

export const openPalette = () => openOverlay((close) => <Palette onClose={close} />);
export const openShortcuts = () => openOverlay((close) => <Shortcuts onClose={close} />);
