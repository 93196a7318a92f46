import "./styles.css";

import { createRoot } from "react-dom/client";

import { Providers } from "./app/providers";
import { start } from "./app/start";
import { Failed } from "./ui/states";

const page = await start().catch((error: Error) => <Failed error={error} retry={() => location.reload()} />);
createRoot(document.getElementById("root")!).render(<Providers>{page}</Providers>);
