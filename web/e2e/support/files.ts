import type { Locator, Page } from "@playwright/test";

export interface SampleFile {
  name: string;
  mimeType: string;
  buffer: Buffer;
}

export const textFile = (name: string, text: string): SampleFile => ({
  name,
  mimeType: "text/plain",
  buffer: Buffer.from(text),
});

/** A real PNG of some HTML, taken in a tab of its own. */
export async function picture(page: Page, name: string, html: string): Promise<SampleFile> {
  const tab = await page.context().newPage();
  await tab.setContent(`<div style="width: fit-content">${html}</div>`);
  const buffer = await tab.locator("body > div").screenshot({ scale: "css" });
  await tab.close();
  return { name, mimeType: "image/png", buffer };
}

/** Hands files to an element as the system does. */
export async function give(target: Locator, how: "paste" | "drop", files: SampleFile[]) {
  const plain = files.map(({ name, mimeType, buffer }) => ({ name, type: mimeType, bytes: [...buffer] }));
  await target.evaluate(
    (element, { how, plain }) => {
      const data = new DataTransfer();
      for (const { name, type, bytes } of plain)
        data.items.add(new File([Uint8Array.from(bytes)], name, { type }));
      const { right, bottom } = element.getBoundingClientRect();
      const shared = { bubbles: true, cancelable: true };
      element.dispatchEvent(
        how === "paste"
          ? new ClipboardEvent(how, { ...shared, clipboardData: data })
          : new DragEvent(how, { ...shared, dataTransfer: data, clientX: right - 2, clientY: bottom - 2 }),
      );
    },
    { how, plain },
  );
}
