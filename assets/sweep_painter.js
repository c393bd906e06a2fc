// Draws the sheet at any place, from the keyframes. It must agree with views_at in generator.py and Views.show in warp.py.

const TILE = 60; // about how many pixels are drawn along each image's longer side
const CUBIC = [-9 / 128, 111 / 128, 29 / 128, -3 / 128];

// A sheet is a Float32Array of [row][column][channel][y][x], with values in 0-1.
class Painter {
  static async load(scene) {
    const painter = new Painter(scene);
    [painter.keyframes, painter.realRows] = await Promise.all([painter.rows(scene.keyframes), scene.real && painter.rows(scene.real)]);
    return painter;
  }

  // Small images are doubled once by a cubic, which keeps their edges crisp under the quick bilinear warp.
  constructor(scene) {
    const [height, width, channels] = scene.shape;
    const zoom = Math.max(1, Math.round(TILE / Math.max(height, width) / (channels === 3 ? 1.5 : 1)));
    const fine = Math.min(zoom, 2);
    Object.assign(this, { scene, channels, fine, columns: scene.columns.length });
    Object.assign(this, { height: height * fine, width: width * fine, tall: height * zoom, wide: width * zoom });
    this.plain = [0, 0, 0, 0, 0, 0, ...[0, 1, 0].flatMap((value) => Array(channels).fill(value))];
  }

  // Each row of tiles in a picture, as [tile][channel][y][x].
  async rows(url) {
    const [height, width, channels] = this.scene.shape;
    const image = Object.assign(new Image(), { src: url });
    await image.decode();
    const context = element('canvas', { width: image.width, height: image.height }).getContext('2d', { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    const { data, width: across } = context.getImageData(0, 0, image.width, image.height);
    const plane = new Float32Array(height * width);
    return Array.from({ length: image.height / height }, (_, row) => {
      const values = new Float32Array(across * height * channels * this.fine ** 2);
      for (let index = 0; index < (across / width) * channels; index++) {
        const first = 4 * (row * height * across + Math.floor(index / channels) * width) + (index % channels);
        for (let y = 0; y < height; y++) for (let x = 0; x < width; x++) plane[y * width + x] = data[first + 4 * (y * across + x)] / 255;
        values.set(this.fine === 2 ? doubled(doubled(plane, width), height) : plane, index * this.height * this.width);
      }
      return values;
    });
  }

  generated(place, rows = this.scene.styles) {
    return this.paint(this.blend(place), this.view(place), rows);
  }

  view(place) {
    const along = ([origin, ...slopes]) => origin.map((value, index) => slopes.reduce((sum, slope, axis) => sum + slope[index] * place[axis], value));
    const view = along(this.scene.viewLine);
    this.scene.tintLines.forEach((line, tone) => line && view.splice(6 + 3 * tone, 3, ...tint(...along(line))));
    return view;
  }

  // The view in parts, with the maps by which a pixel finds its value on the way to this place, and back.
  described(place) {
    const view = this.view(place);
    const [low, high, background] = [0, 1, 2].map((part) => view.slice(6 + part * this.channels).slice(0, this.channels));
    const [there, back] = [-1, 1].map((sign) => exponential(view.slice(0, 6).map((value) => sign * value)));
    return { low, high, background, there, back };
  }

  // How much of the sheet differs from its background, before the warp.
  ink(place) {
    const [sheet, { background }, size] = [this.blend(place), this.described(place), this.height * this.width];
    let sum = 0;
    for (let index = 0; index < sheet.length; index += 3) sum += Math.abs(sheet[index] - background[Math.floor(index / size) % this.channels]);
    return sum;
  }

  // A row for each of two domains: real images if the scene has any, and else generated ones.
  ofDomains(ends) {
    if (!this.realRows) {
      const rows = ends.map((end) => this.generated(end.place, 1));
      return new ImageData(new Uint8ClampedArray(rows.flatMap(({ data }) => [...data])), rows[0].width);
    }
    const sheet = new Float32Array(2 * this.realRows[0].length);
    this.realRows.forEach((row, index) => sheet.set(row, index * row.length));
    return this.paint(sheet, this.plain, 2);
  }

  crossFade(ends, at) {
    this.fadeEnds ??= ends.map((end) => this.generated(end.place, 2));
    const [{ data: a, width, height }, { data: b }] = this.fadeEnds;
    const mixed = new ImageData(width, height);
    const bytes = new Uint8Array(mixed.data.buffer);
    const share = Math.round(256 * at);
    for (let index = 0; index < a.length; index++) bytes[index] = a[index] + (((b[index] - a[index]) * share) >> 8);
    return mixed;
  }

  put(canvas, image) {
    if (canvas.width !== image.width || canvas.height !== image.height) Object.assign(canvas, { width: image.width, height: image.height });
    canvas.getContext('2d').putImageData(image, 0, 0);
  }

  blend(place) {
    let corners = [[0, 1]];
    this.scene.grid.forEach(({ low, high, keys }, axis) => {
      const spot = clamp((place[axis] - low) / (high - low), 0, 1) * (keys - 1);
      const below = Math.min(Math.floor(spot), keys - 2);
      corners = corners.flatMap(([key, weight]) => [[key * keys + below, weight * (below + 1 - spot)], [key * keys + below + 1, weight * (spot - below)]]);
    });
    const sheet = new Float32Array(this.keyframes[0].length);
    for (const [key, weight] of corners) {
      const keyframe = this.keyframes[key];
      for (let index = 0; index < sheet.length; index++) sheet[index] += weight * keyframe[index];
    }
    return sheet;
  }

  // As Views.show does, but at the screen's resolution.
  paint(sheet, view, rows) {
    const { height, width, tall, wide, channels, columns } = this;
    const stride = width + 2;
    const { corner, right, down } = this.reads(view);
    const image = new ImageData(columns * wide, rows * tall);
    const pixels = new Uint32Array(image.data.buffer).fill(0xff000000);
    const framed = new Float32Array(stride * (height + 2));
    for (let channel = 0; channel < channels; channel++) {
      const [low, high, fill] = [0, 1, 2].map((part) => view[6 + part * channels + channel]);
      const spread = channels === 1 ? 0x010101 : 1 << (8 * channel);
      const tones = Uint32Array.from({ length: 256 }, (_, level) => spread * Math.round(clamp(255 * low + (high - low) * level, 0, 255)));
      framed.fill(clamp(fill, 0, 1));
      for (let tile = 0; tile < rows * columns; tile++) {
        const from = (tile * channels + channel) * height * width;
        for (let y = 0; y < height; y++) framed.set(sheet.subarray(from + y * width, from + (y + 1) * width), (y + 1) * stride + 1);
        const origin = Math.floor(tile / columns) * tall * image.width + (tile % columns) * wide;
        for (let y = 0, index = 0; y < tall; y++)
          for (let to = origin + y * image.width, end = to + wide; to < end; to++, index++) {
            const at = corner[index];
            const top = framed[at] + right[index] * (framed[at + 1] - framed[at]);
            const bottom = framed[at + stride] + right[index] * (framed[at + stride + 1] - framed[at + stride]);
            pixels[to] |= tones[(255 * (top + down[index] * (bottom - top)) + 0.49) | 0];
          }
      }
    }
    return image;
  }

  // For each drawn pixel, where it reads in a tile that has a frame of background around it.
  reads(view) {
    const { height, width, tall, wide } = this;
    const [a, b, shiftX, c, d, shiftY] = exponential(view.slice(0, 6).map((value) => -value));
    const unit = Math.max(height, width) / 2;
    const [count, zoom] = [tall * wide, wide / width];
    const [corner, right, down] = [new Int32Array(count), new Float32Array(count), new Float32Array(count)];
    for (let index = 0; index < count; index++) {
      const x = ((index % wide) + 0.5) / zoom - width / 2;
      const y = (Math.floor(index / wide) + 0.5) / zoom - height / 2;
      const column = clamp(a * x + b * y + shiftX * unit + width / 2 + 0.5, 0, width + 0.999);
      const row = clamp(c * x + d * y + shiftY * unit + height / 2 + 0.5, 0, height + 0.999);
      corner[index] = Math.floor(row) * (width + 2) + Math.floor(column);
      right[index] = column % 1;
      down[index] = row % 1;
    }
    return { corner, right, down };
  }
}

// As tint_at in colour_wheel.py.
function tint(hue, chroma, value) {
  return [5, 3, 1].map((offset) => {
    const sector = (((offset + 6 * hue) % 6) + 6) % 6;
    return value - Math.max(chroma, 0) * clamp(Math.min(sector, 4 - sector), 0, 1);
  });
}

// Rows of this length, made twice as long by Catmull-Rom's cubic and turned into columns.
function doubled(plane, length) {
  const rows = plane.length / length;
  const result = new Float32Array(2 * plane.length);
  for (let row = 0; row < rows; row++)
    for (let x = 0; x < 2 * length; x++) {
      const [centre, side] = [x >> 1, x & 1 ? 1 : -1];
      let sum = 0;
      for (let tap = 0; tap < 4; tap++) sum += CUBIC[tap] * plane[row * length + clamp(centre + (tap - 1) * side, 0, length - 1)];
      result[x * rows + row] = clamp(sum, 0, 1);
    }
  return result;
}

// The matrix exponential of an affine map's top two rows, by scaling and squaring.
function exponential(log) {
  let m = log.map((value, index) => value / 2 ** 20 + (index % 4 === 0));
  for (let turn = 0; turn < 20; turn++) m = m.map((_, index) => m[index - (index % 3)] * m[index % 3] + m[index - (index % 3) + 1] * m[3 + (index % 3)] + (index % 3 === 2 ? m[index] : 0));
  return m;
}
