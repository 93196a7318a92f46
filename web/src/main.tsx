import "./styles.css";

import { createRoot } from "react-dom/client";

import { Providers } from "./app/providers";
import { start } from "./app/start";
import { Failed } from "./ui/states";

// Not awaited at the top level: pages that load on demand import this chunk, and would wait for it forever.
void start()
  .catch((error: Error) => <Failed error={error} retry={() => location.reload()} />)
  .then((page) => createRoot(document.getElementById("root")!).render(<Providers>{page}</Providers>));
