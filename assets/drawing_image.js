// From a drawing to an image like the model's own, and to that image at a θ. An image is a Float32Array of
// [channel][y][x] with values in 0-1, a shape is [height, width, channels], and a view is a row of Views in warp.py.

const INK = 0.25; // as in workflows/live/readers.py
const SAME_INK = 0.1;

const unit = (value) => Math.min(Math.max(value, 0), 1);
const total = (values) => values.reduce((sum, value) => sum + value, 0);
const canvasOf = (width, height) => Object.assign(document.createElement('canvas'), { width, height });
const bytesOf = (canvas) => canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data;

// The board's picture in the common frame. Without an extent it is a photo, and is taken as it is.
function framed(board, [height, width, channels], extent, background) {
  const small = canvasOf(width, height);
  const context = Object.assign(small.getContext('2d'), { imageSmoothingQuality: 'high' });
  const strokes = extent && inkOf(board);
  if (extent && !strokes) return null;
  if (strokes) {
    const scale = extent / strokes.extent;
    context.drawImage(strokes.canvas, width / 2 - scale * strokes.x, height / 2 - scale * strokes.y, scale * board.width, scale * board.height);
  } else context.drawImage(board, 0, 0, width, height);
  const bytes = bytesOf(small);
  return new Float32Array(channels * height * width).map((_, index) => {
    const [channel, at] = [Math.floor(index / (height * width)), 4 * (index % (height * width))];
    if (strokes) return background[channel] + (bytes[at + 3] / 255) * (Number(background[channel] < 0.5) - background[channel]);
    return (channels === 3 ? bytes[at + channel] : 0.299 * bytes[at] + 0.587 * bytes[at + 1] + 0.114 * bytes[at + 2]) / 255;
  });
}

// What stands out from the paper, whether dark or light: as a canvas's opacity, with its centre of mass and its extent.
function inkOf(board) {
  const { width, height } = board;
  const bytes = bytesOf(board);
  const grey = Float32Array.from({ length: width * height }, (_, at) => (bytes[4 * at] + bytes[4 * at + 1] + bytes[4 * at + 2]) / 765);
  const paper = grey.toSorted()[grey.length >> 1];
  const strongest = grey.reduce((most, value) => Math.max(most, Math.abs(value - paper)), 0);
  if (strongest < INK / 2) return null;
  const image = new ImageData(width, height);
  let [mass, sumX, sumY, left, right, top, bottom] = [0, 0, 0, width, 0, height, 0];
  grey.forEach((value, at) => {
    const [ink, x, y] = [unit((Math.abs(value - paper) / strongest - INK) / (1 - 2 * INK)), (at % width) + 0.5, Math.floor(at / width) + 0.5];
    if (!ink) return;
    image.data[4 * at + 3] = 255 * ink;
    [mass, sumX, sumY] = [mass + ink, sumX + ink * x, sumY + ink * y];
    [left, right, top, bottom] = [Math.min(left, x), Math.max(right, x), Math.min(top, y), Math.max(bottom, y)];
  });
  const canvas = canvasOf(width, height);
  canvas.getContext('2d').putImageData(image, 0, 0);
  return { canvas, x: sumX / mass, y: sumY / mass, extent: 1 + Math.max(right - left, bottom - top) };
}

// Widen or thin the strokes by up to a pixel on each side, until they hold `factor` times as much ink.
function reweighted(image, [height, width], background, factor) {
  if (Math.abs(factor - 1) < SAME_INK) return image;
  const backgroundAt = (index) => background[Math.floor(index / (height * width))];
  const ink = (values) => total(values.map((value, index) => Math.abs(value - backgroundAt(index))));
  const extreme = image.map((value, index) => {
    const [x, y] = [index % width, Math.floor(index / width) % height];
    const near = [x > 0 && -1, x < width - 1 && 1, y > 0 && -width, y < height - 1 && width].map((step) => image[index + step]);
    return (factor > 1 === backgroundAt(index) < 0.5 ? Math.max : Math.min)(value, ...near);
  });
  const share = unit(((factor - 1) * ink(image)) / (ink(extreme) - ink(image) || 1));
  return image.map((value, index) => value + share * (extreme[index] - value));
}

// Each pixel takes its value from where an affine map sends it, or else the background.
function warped(image, [height, width], [a, b, shiftX, c, d, shiftY], background) {
  const half = Math.max(height, width) / 2;
  return image.map((_, index) => {
    const channel = Math.floor(index / (height * width));
    const [x, y] = [(index % width) + 0.5 - width / 2, (Math.floor(index / width) % height) + 0.5 - height / 2];
    const [column, row] = [a * x + b * y + shiftX * half + width / 2 - 0.5, c * x + d * y + shiftY * half + height / 2 - 0.5];
    let sum = background[channel];
    for (let near = Math.max(Math.floor(row) - 1, 0); near < Math.min(Math.floor(row) + 3, height); near++)
      for (let beside = Math.max(Math.floor(column) - 1, 0); beside < Math.min(Math.floor(column) + 3, width); beside++)
        sum += cubic(row - near) * cubic(column - beside) * (image[(channel * height + near) * width + beside] - background[channel]);
    return unit(sum);
  });
}

// torch's bicubic kernel.
function cubic(offset) {
  const t = Math.abs(offset);
  return t <= 1 ? (1.25 * t - 2.25) * t * t + 1 : ((-0.75 * t + 3.75) * t - 6) * t + 3;
}

// As Views.show and then Views.undo: the image at a θ, and what the adapted predictor makes of that.
function thereAndBack(common, shape, { low, high, background, there, back }) {
  const size = shape[0] * shape[1];
  const channel = (index) => Math.floor(index / size);
  const shown = warped(common, shape, there, background).map((value, index) => unit(low[channel(index)] + (high[channel(index)] - low[channel(index)]) * value));
  const spans = low.map((value, own) => Math.abs(high[own] - value));
  const above = (at, own) => (shown[own * size + at] - low[own]) * (high[own] < low[own] ? -1 : 1);
  const untoned = shown.map((_, index) => {
    const grey = total(spans.map((_, own) => above(index % size, own))) / Math.max(total(spans), 1e-3);
    return unit((above(index % size, channel(index)) + 0.03 * grey) / (spans[channel(index)] + 0.03));
  });
  return [shown, warped(untoned, shape, back, background)];
}
