// Saves the chart above these buttons for print: dark on white whatever the page's theme, and with real axes.
// Streamlit's own copy of plotly draws it.

const INK = '#1F2330';
const PIXELS_PER_POINT = 3;
const NARROWEST = 560;
const AXIS = { automargin: true, showline: true, linecolor: INK, ticks: 'outside', gridcolor: '#E6E7EB', zeroline: false, title: { standoff: 8 } };
const PRINT = {
  template: { layout: { xaxis: AXIS, yaxis: AXIS, font: { family: 'Helvetica, Arial, sans-serif', color: INK } } },
  paper_bgcolor: 'white',
  plot_bgcolor: 'white',
};

export default function (component) {
  const { data, parentElement } = component;
  const start = whenUpToDate(component, async (format) => {
    const shown = parentElement.host.closest('[data-testid="stVerticalBlock"]').querySelector('.js-plotly-plot');
    parentElement.querySelector('span').textContent = shown?.data ? '' : 'The chart is still being drawn.';
    if (!shown?.data) return;
    const figure = { data: shown.data, layout: { ...shown.layout, ...PRINT } };
    const size = { width: Math.max(shown.offsetWidth, NARROWEST), height: shown.offsetHeight };
    const scale = format === 'png' ? PIXELS_PER_POINT : 1;
    await window.Plotly.downloadImage(figure, { format, filename: data.stem, scale, ...size });
  });
  for (const button of parentElement.querySelectorAll('button')) {
    const { format } = button.dataset;
    button.ariaLabel = `Download as ${format.toUpperCase()}: ${data.alt}`;
    button.onclick = () => start(format);
  }
}
