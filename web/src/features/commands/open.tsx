import { openOverlay } from "@/app/overlay";

import { Palette } from "./palette";
import { Shortcuts } from "./shortcuts";

export const openPalette = () => openOverlay((close) => <Palette onClose={close} />);
export const openShortcuts = () => openOverlay((close) => <Shortcuts onClose={close} />);
