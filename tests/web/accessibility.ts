// Checks a page with axe-core, and that the keyboard reaches what a mouse does.
import axe from "axe-core";
import { expect } from "./fixtures";
import { VIEWPORTS } from "./views";

// Only these rules depend on the theme.
const COLOUR_RULES = ["color-contrast", "link-in-text-block"];

// Each differs from the one before it in one way. The last item tells whether the width is new.
const LOOKS = [
  ["desktop", "light", true],
  ["desktop", "dark", false],
  ["phone", "dark", true],
  ["phone", "light", false],
];

async function violationsIn(page, runOnly) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  return page.evaluate(async (runOnly) => {
    const options = { preload: false, iframes: false, resultTypes: ["violations"], runOnly };
    const scope = document.querySelector("dialog[open]") ?? document;
    const { violations } = await window.axe.run(scope, options);
    return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
  }, runOnly);
}

// Returns what is cut off, sticks out, overlaps in the top bar, or can be clicked but not focused.
function flawsIn(page) {
  return page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const isCut = (each) => each.scrollWidth > each.clientWidth + 1;
    const bar = all(".top-bar :is(a, button)");
    const overlap = (a, b) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const collides = (each) =>
      bar.some(
        (b) => b !== each && overlap(each.getBoundingClientRect(), b.getBoundingClientRect()),
      );
    const isMouseOnly = (each) =>
      getComputedStyle(each).cursor === "pointer" &&
      !each.closest('a[href], button, summary, label, input, select, [tabindex="0"]');
    return [
      ...all("html, dialog, .scroll, .status, .top-bar a").filter(isCut),
      ...bar.filter(collides),
      ...all("body *").filter(isMouseOnly),
    ].map((each) => each.outerHTML.slice(0, 200));
  });
}

// Checks the open dialog, or else the page, at both widths and in both themes.
export async function expectAccessible(page, name = "") {
  for (const [width, colorScheme, isNewWidth] of LOOKS) {
    if (isNewWidth) await page.setViewportSize(VIEWPORTS[width]);
    await page.emulateMedia({ colorScheme });
    // Charts follow a new size or theme in the next frame.
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))),
    );
    const where = `${name}, ${width}, ${colorScheme}`;
    if (isNewWidth) expect.soft(await flawsIn(page), where).toEqual([]);
    expect.soft(await violationsIn(page, isNewWidth ? undefined : COLOUR_RULES), where).toEqual([]);
  }
  await page.setViewportSize(VIEWPORTS.desktop);
}
