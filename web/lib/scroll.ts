// A browser restores the scroll position before a list has loaded again, so the page does it itself.
const RESTORE_FOR_MS = 5000;

const positions = new Map<unknown, number>(); // By the state of each entry in the history.
let entry: unknown;
let stopRestoring: (() => void) | undefined;

function noteEntry(): void {
  if (history.state === null) history.replaceState(Math.random(), "");
  entry = history.state;
}

// Keeps the position while the page's parts arrive, until the user acts.
function restore(position: number): void {
  const observer = new ResizeObserver(() => scrollTo(0, position));
  observer.observe(document.body);
  const timer = setTimeout(() => observer.disconnect(), RESTORE_FOR_MS);
  stopRestoring = () => {
    clearTimeout(timer);
    observer.disconnect();
  };
}

// Call this after a navigation, before the new view is drawn. An entry that was seen before gets
// its position back, and another page starts at its top.
export function scrollAfterNavigation(isOtherPage: boolean): void {
  stopRestoring?.();
  positions.set(entry, scrollY);
  noteEntry();
  const position = positions.get(entry);
  if (position !== undefined) restore(position);
  else if (isOtherPage) scrollTo(0, 0);
}

history.scrollRestoration = "manual";
noteEntry();
for (const type of ["wheel", "keydown", "pointerdown"])
  addEventListener(type, () => stopRestoring?.(), { passive: true });
