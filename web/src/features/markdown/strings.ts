import { catalogue } from "@/lib/i18n";

export const t = catalogue(
  { image: "Image", done: "Done", notDone: "Not done" },
  { image: "图片", done: "已完成", notDone: "未完成" },
);
