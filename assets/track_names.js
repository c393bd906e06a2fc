// The domains' names under a slider's track, for tables and images alike.

const MOST_LETTERS = 20;
const GAP = 8;

// Long names may differ at either end, so the middle goes.
function shortened(name) {
  const letters = [...name];
  return letters.length > MOST_LETTERS ? `${letters.slice(0, MOST_LETTERS - 8).join('')}…${letters.slice(-7).join('')}` : name;
}

// At any width, a name stays within the track, on the first row where it does not run into the one before.
// The marks must stand in order from left to right.
function arrangeNames(track) {
  const arrange = () => {
    const rowEnds = [];
    for (const name of track.querySelectorAll('.mark span')) {
      const centre = name.parentElement.offsetLeft + name.parentElement.offsetWidth / 2;
      const start = Math.min(Math.max(centre - name.offsetWidth / 2, 0), track.offsetWidth - name.offsetWidth);
      let row = rowEnds.findIndex((end) => end + GAP < start);
      if (row < 0) row = rowEnds.length;
      rowEnds[row] = start + name.offsetWidth;
      name.style.cssText = `--row: ${row}; transform: translateX(${start - centre}px)`;
    }
    track.parentElement.style.setProperty('--rows', rowEnds.length);
  };
  track.observer?.disconnect();
  track.observer = new ResizeObserver(arrange);
  for (const part of [track, ...track.querySelectorAll('.mark span')]) track.observer.observe(part);
}
