import uPlot from "uplot";
import { colour } from "@/lib";
import { font } from "./axes";
import { type Annotation, type ChartSpec, DASHES, toScale } from "./spec";

const LINE_HEIGHT = 15;
// In a narrower plot, a circle's label would run across the curves and the other circles.
const WIDTH_FOR_CIRCLE_LABELS = 500;

// Draws annotations on a plot's canvas, in CSS pixels from the top left of the plotting area.
export function drawAnnotations(plot: uPlot, spec: ChartSpec, layer: "shapes" | "labels"): void {
  const { ctx, bbox } = plot;
  const [width, height] = [bbox.width / uPlot.pxRatio, bbox.height / uPlot.pxRatio];
  const x = (value: number): number => plot.valToPos(toScale(spec.x, value), "x");
  const y = (value: number): number => plot.valToPos(toScale(spec.y, value), "y");
  const drawn: [left: number, right: number, middle: number][] = [];

  function drawShape(item: Annotation): void {
    ctx.lineWidth = item.kind === "circle" ? 2 : 1.25;
    ctx.globalAlpha = item.kind === "band" ? 0.18 : item.kind === "span" ? 0.12 : 1;
    ctx.setLineDash(DASHES[item.kind] ?? []);
    if (item.kind === "band") {
      ctx.fillRect(0, y(item.high) - 1, width, y(item.low) - y(item.high) + 2);
    } else if (item.kind === "span") {
      ctx.fillRect(x(item.from) - 3, 0, x(item.to) - x(item.from) + 6, height);
    } else if (item.kind === "hline") {
      ctx.moveTo(0, y(item.y));
      ctx.lineTo(width, y(item.y));
    } else if (item.kind === "vline") {
      ctx.moveTo(x(item.x), 0);
      ctx.lineTo(x(item.x), height);
    } else {
      ctx.arc(x(item.x), y(item.y), 7, 0, 2 * Math.PI);
    }
    ctx.stroke();
  }

  // A label that would overlap another moves down a line or two, or is left out.
  function drawLabel(item: Annotation): void {
    if (!("text" in item) || (item.kind === "circle" && width < WIDTH_FOR_CIRCLE_LABELS)) return;
    const [from, to] = item.kind === "span" ? [item.from, item.to] : [item.x, item.x];
    if (x(to) < 0 || x(from) > width) return;
    ctx.font = `600 ${font(11)}`;
    ctx.textAlign = "left";
    ctx.textBaseline = "middle";
    const length = ctx.measureText(item.text).width;
    // Curves rise to the right of a circle, which leaves room below them.
    const [indent, top] = item.kind === "circle" ? [8, y(item.y) + 16] : [4, 9];
    const left = Math.max(Math.min(x(from) + indent, width - length - 3), 3);
    const middle = [top, top + LINE_HEIGHT, top + 2 * LINE_HEIGHT].find((row) =>
      drawn.every(([l, r, m]) => r < left || l > left + length || Math.abs(m - row) >= LINE_HEIGHT),
    );
    if (middle === undefined) return;
    drawn.push([left - 4, left + length + 4, middle]);
    ctx.strokeStyle = colour("surface");
    ctx.lineWidth = 3;
    ctx.lineJoin = "round";
    ctx.setLineDash([]);
    ctx.strokeText(item.text, left, middle);
    ctx.fillText(item.text, left, middle);
  }

  ctx.save();
  ctx.translate(bbox.left, bbox.top);
  ctx.scale(uPlot.pxRatio, uPlot.pxRatio);
  ctx.beginPath();
  ctx.rect(0, 0, width, height);
  ctx.clip();
  for (const item of spec.annotations ?? []) {
    ctx.fillStyle = ctx.strokeStyle = colour(item.colour);
    ctx.beginPath();
    if (layer === "shapes") drawShape(item);
    else drawLabel(item);
  }
  ctx.restore();
}
