// Ranges and boxes. A box is `{left, top, width, height}` in a frame's pixels.

/** The server takes a box whose values are all at most 2 for fractions of the frame. */
const MIN_BOX_SIZE = 3;

export function clampValue(value, minimum, maximum) {
  return Math.max(minimum, Math.min(maximum, value));
}

/** Return the part of `box` inside a frame of `size`, in whole pixels and of at least MIN_BOX_SIZE. */
export function clipBox(box, size) {
  const clipRange = (start, length, limit) => {
    const clippedStart = clampValue(Math.round(start), 0, limit - MIN_BOX_SIZE);
    return [clippedStart, clampValue(Math.round(start + length), clippedStart + MIN_BOX_SIZE, limit) - clippedStart];
  };
  const [left, width] = clipRange(box.left, box.width, size.width);
  const [top, height] = clipRange(box.top, box.height, size.height);
  return { left, top, width, height };
}

export function computeEnclosingBox(boxes) {
  const left = Math.min(...boxes.map((box) => box.left));
  const top = Math.min(...boxes.map((box) => box.top));
  const width = Math.max(...boxes.map((box) => box.left + box.width)) - left;
  return { left, top, width, height: Math.max(...boxes.map((box) => box.top + box.height)) - top };
}

export function getBoxCentre({ left, top, width, height }) {
  return { x: left + width / 2, y: top + height / 2 };
}
