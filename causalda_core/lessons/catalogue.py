"""The lessons, in their order."""

from causalda_core.lessons import blanket, few_labels, mechanisms, misleading, mmd_training, search_steps, shift, theta

_MODULES = (shift, mechanisms, search_steps, mmd_training, theta, blanket, misleading, few_labels)
LESSONS = {module.LESSON.tab: module.LESSON for module in _MODULES}
