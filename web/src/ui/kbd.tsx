const NAMES: Record<string, string> = {
  $mod: /Mac|iPhone|iPad/.test(navigator.platform) ? "⌘" : "Ctrl",
  Enter: "↵",
  Escape: "Esc",
  Backspace: "⌫",
  Shift: "⇧",
  ArrowUp: "↑",
  ArrowDown: "↓",
};

/** Shows a binding in tinykeys' notation, such as `$mod+k` or `g i`. */
export function Keys({ binding }: { binding: string }) {
  const keys = binding.split(/[+ ]/);
  return (
    <span className="inline-flex shrink-0 gap-0.5">
      {keys.map((key) => (
        <kbd
          key={key}
          className="grid h-4.5 min-w-4.5 place-items-center rounded border px-1 font-sans text-[11px] leading-none text-muted"
        >
          {NAMES[key] ?? key.toUpperCase()}
        </kbd>
      ))}
    </span>
  );
}
