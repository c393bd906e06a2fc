// The predictor's forward pass. It must agree with Classifier in models/images/networks.py.

class Network {
  constructor(layers, shape) {
    this.shape = shape;
    this.layers = layers.map(({ weights, unit, ...layer }) => {
      const whole = new Int16Array(Uint8Array.from(atob(weights), (letter) => letter.charCodeAt(0)).buffer);
      return { ...layer, weights: Float32Array.from(whole, (value) => value * unit) };
    });
  }

  // An image as [channel][y][x] → each class's probability.
  read(image) {
    const { values } = this.layers.slice(0, -1).reduce(convolved, unshuffled(image, ...this.shape));
    const { weights, bias } = this.layers.at(-1);
    const logits = bias.map((start, row) => values.reduce((sum, value, index) => sum + value * weights[row * values.length + index], start));
    const odds = logits.map((logit) => Math.exp(logit - Math.max(...logits)));
    const total = odds.reduce((sum, value) => sum + value);
    return odds.map((value) => value / total);
  }
}

// Each block of 2×2 pixels becomes four channels.
function unshuffled(image, fullHeight, fullWidth, channels) {
  const [height, width] = [Math.ceil(fullHeight / 2), Math.ceil(fullWidth / 2)];
  const values = new Float32Array(4 * channels * height * width).map((_, index) => {
    const [x, y, plane] = [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)];
    const [row, column] = [Math.min(2 * y + ((plane >> 1) & 1), fullHeight - 1), Math.min(2 * x + (plane & 1), fullWidth - 1)];
    return image[((plane >> 2) * fullHeight + row) * fullWidth + column];
  });
  return { values, height, width };
}

// A 3×3 convolution with a border of zeros, and then a ReLU.
function convolved(input, { weights, bias, stride }) {
  const [height, width] = [Math.ceil(input.height / stride), Math.ceil(input.width / stride)];
  const values = new Float32Array(bias.length * height * width);
  const patch = new Float32Array(weights.length / bias.length);
  for (let place = 0; place < height * width; place++) {
    for (let tap = 0; tap < patch.length; tap++) {
      const y = Math.floor(place / width) * stride + Math.floor((tap % 9) / 3) - 1;
      const x = (place % width) * stride + (tap % 3) - 1;
      const within = y >= 0 && y < input.height && x >= 0 && x < input.width;
      patch[tap] = within ? input.values[(Math.floor(tap / 9) * input.height + y) * input.width + x] : 0;
    }
    for (let channel = 0; channel < bias.length; channel++) {
      let sum = bias[channel];
      for (let tap = 0, from = channel * patch.length; tap < patch.length; tap++) sum += patch[tap] * weights[from + tap];
      values[channel * height * width + place] = Math.max(sum, 0);
    }
  }
  return { values, height, width };
}
