import { type ReactElement, cloneElement, useState } from "react";

interface FileButtonProps {
  accept?: string;
  folder?: boolean;
  onFiles: (files: File[]) => void;
  children: ReactElement<{ onClick?: () => void }>;
}

/** Makes its child open the browser's file chooser. */
export function FileButton({ accept, folder, onFiles, children }: FileButtonProps) {
  const [input, setInput] = useState<HTMLInputElement | null>(null);
  return (
    <>
      {cloneElement(children, { onClick: () => input?.click() })}
      <input
        ref={setInput}
        type="file"
        hidden
        accept={accept}
        {...(folder && { webkitdirectory: "" })}
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          target.value = "";
        }}
      />
    </>
  );
}
