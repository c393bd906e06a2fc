// Makes the Streamlit download button above it wait until the page is up to date.

export default function (component) {
  const box = component.parentElement.host.closest('[data-testid="stVerticalBlock"]');
  const start = whenUpToDate(component, () => {
    box.passing = true;
    box.querySelector('button').click();
    box.passing = false;
  });
  box.removeEventListener('click', box.hold, true);
  box.hold = (event) => {
    if (box.passing || !event.target.closest('button')) return;
    event.stopPropagation();
    start();
  };
  box.addEventListener('click', box.hold, true);
}
