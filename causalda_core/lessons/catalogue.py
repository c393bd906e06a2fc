"""The lessons, in their order."""

from causalda_core.lessons import blanket, mechanisms, mmd_training, search_steps, shift, theta

LESSONS = {
    module.LESSON.tab: module.LESSON for module in (shift, mechanisms, search_steps, mmd_training, theta, blanket)
}
