// A slider through the periods, with Play. The curves hear of each move by an event, so the server is never asked.

const SECONDS_A_PERIOD = 0.9;
const MOST_SECONDS = 15;

export default function ({ data: { periods }, parentElement }) {
  const root = parentElement.querySelector('.timeline');
  const [button, input, output] = root.children;
  const end = (input.max = periods.length - 1);
  const show = (at) => {
    input.value = at;
    output.textContent = input.ariaValueText = periods[Math.round(at)];
    window.dispatchEvent(new CustomEvent('causalda-slide', { detail: { slider: 'time', at } }));
  };
  const pause = () => {
    cancelAnimationFrame(root.frame);
    Object.assign(button, { textContent: 'Play', ariaPressed: 'false' });
  };
  const play = () => {
    const from = input.valueAsNumber < end ? input.valueAsNumber : 0;
    const [start, pace] = [performance.now(), Math.min(SECONDS_A_PERIOD, MOST_SECONDS / end)];
    const step = () => {
      const at = Math.min(from + (performance.now() - start) / 1000 / pace, end);
      show(at);
      if (at < end) root.frame = requestAnimationFrame(step);
      else pause();
    };
    Object.assign(button, { textContent: 'Pause', ariaPressed: 'true' });
    step();
  };
  button.onclick = () => (button.ariaPressed === 'true' ? pause() : play());
  input.oninput = () => (pause(), show(input.valueAsNumber));
  input.onkeydown = (event) => {
    const way = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (!way) return;
    event.preventDefault();
    pause();
    show(Math.min(Math.max(Math.round(input.valueAsNumber) + way, 0), end));
  };
  show(input.valueAsNumber);
  return pause;
}
