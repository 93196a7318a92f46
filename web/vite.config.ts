import { fileURLToPath } from "node:url";
import tailwindcss from "@tailwindcss/vite";
import react from "@vitejs/plugin-react";
import { compression } from "vite-plugin-compression2";
import { defineConfig } from "vitest/config";

const server = process.env.MUSTER_SERVER_URL ?? "http://127.0.0.1:7733";

export default defineConfig({
  plugins: [react(), tailwindcss(), compression({ algorithms: ["gzip"], threshold: 1024 })],
  resolve: { alias: { "@": fileURLToPath(new URL("src", import.meta.url)) } },
  // The Content-Security-Policy allows no font from a `data:` URL.
  build: {
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: "app", tags: ["$initial"] }] } } },
  },
  server: {
    proxy: { "/api": { target: server, ws: true, changeOrigin: true, headers: { origin: server } } },
  },
  test: { include: ["src/**/*.test.{ts,tsx}"] },
});
