// Shrinks a photograph to the screen's pixels. A browser's own scaling skips pixels, which turns a fine weave
// into bands (moire), so this filters first, with Lanczos's kernel of two lobes.

const lanczos = (t) => (t ? (2 * Math.sin(Math.PI * t) * Math.sin((Math.PI * t) / 2)) / (Math.PI * t) ** 2 : 1);

// Returns RGBA rows resized to `size`, and transposed, so that a second call resizes the other way.
function shrinkRows(source, width, height, size) {
  const [ratio, result] = [Math.max(width / size, 1), new Uint8ClampedArray(4 * size * height)];
  for (let column = 0; column < size; column++) {
    const middle = ((column + 0.5) * width) / size - 0.5;
    const first = Math.max(Math.ceil(middle - 2 * ratio), 0);
    const count = Math.min(Math.floor(middle + 2 * ratio), width - 1) - first + 1;
    const weights = new Float64Array(count).map((_, i) => lanczos((first + i - middle) / ratio));
    const total = weights.reduce((a, b) => a + b);
    for (let row = 0, to = 4 * column * height; row < height; row++) {
      let red = 0, green = 0, blue = 0, alpha = 0;
      for (let i = 0, from = 4 * (row * width + first); i < count; i++) {
        const weight = weights[i];
        red += weight * source[from++];
        green += weight * source[from++];
        blue += weight * source[from++];
        alpha += weight * source[from++];
      }
      result[to++] = red / total;
      result[to++] = green / total;
      result[to++] = blue / total;
      result[to++] = alpha / total;
    }
  }
  return result;
}

function canvasOf(pixels) {
  const canvas = Object.assign(document.createElement("canvas"), { width: pixels.width, height: pixels.height, pixels });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

// Returns a canvas of `canvasOf` at no more than this size. Each keeps its last few sizes.
function shrunk(image, width, height) {
  [width, height] = [clamp(Math.round(width), 1, image.width), clamp(Math.round(height), 1, image.height)];
  if (width === image.width && height === image.height) return image;
  let small = image.sizes?.find((other) => other.width === width && other.height === height);
  if (!small) {
    const turned = shrinkRows(image.pixels.data, image.width, image.height, width);
    small = canvasOf(new ImageData(shrinkRows(turned, image.height, width, height), width, height));
    image.sizes = [small, ...(image.sizes ?? []).slice(0, 2)];
  }
  return small;
}
