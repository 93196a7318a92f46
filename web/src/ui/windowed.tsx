import { type ReactNode, useEffect, useState } from "react";

/** A list up to this long is on the page whole, where the browser's own search finds all of it. */
const WHOLE = 80;
const CHUNK = 10;
const AHEAD = "1500px 0px";

interface WindowedProps<T> {
  items: T[];
  /** An item that must be on the page wherever the reader is. */
  pinned?: (item: T) => boolean;
  /** A guess at an item's height, in pixels. */
  estimate: number;
  /** For each run of items, which is a `div`. */
  className?: string;
  children: (item: T) => ReactNode;
}

/**
 * Of a long list, renders only what is near the viewport. Unlike a virtual list it stays in the page's flow,
 * so one can hold another: the timeline holds threads, and either can have thousands of entries.
 */
export function Windowed<T>({
  items,
  pinned = () => false,
  estimate,
  className,
  children: render,
}: WindowedProps<T>) {
  const count = Math.ceil(items.length / CHUNK);
  return Array.from({ length: count }, (_, index) => {
    const chunk = items.slice(index * CHUNK, (index + 1) * CHUNK);
    const always = items.length <= WHOLE || index === 0 || index === count - 1 || chunk.some(pinned);
    return (
      <Chunk key={index} always={always} estimate={estimate} className={className}>
        {() => chunk.map(render)}
      </Chunk>
    );
  });
}

function Chunk({
  always,
  estimate,
  className,
  children,
}: {
  always: boolean;
  estimate: number;
  className?: string;
  children: () => ReactNode;
}) {
  const [box, setBox] = useState<HTMLDivElement | null>(null);
  /** The room that it keeps while it is far away. */
  const [room, setRoom] = useState<number | undefined>(CHUNK * estimate);
  const isBlank = room !== undefined;
  if (always && isBlank) setRoom(undefined);

  useEffect(() => {
    if (always || !box) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const { isIntersecting, boundingClientRect, target } = entries.at(-1)!;
        setRoom(
          isIntersecting || target.contains(document.activeElement) ? undefined : boundingClientRect.height,
        );
      },
      { root: box.closest("[data-scroller]"), rootMargin: AHEAD },
    );
    observer.observe(box);
    return () => observer.disconnect();
  }, [always, box]);

  // The browser holds the view still on an anchor. That must not be a blank, nor the element that was one.
  return isBlank ? (
    <div key="blank" ref={setBox} style={{ height: room, overflowAnchor: "none" }} />
  ) : (
    <div key="items" ref={setBox} className={className}>
      {children()}
    </div>
  );
}
