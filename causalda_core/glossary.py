"""The app's words, in Markdown. The Learn page lists them, and the other pages' help texts quote them."""

GLOSSARY = {
    "domain": "A place, device or period that rows come from, such as one hospital.",
    "label": "The column to predict.",
    "source": "A domain that has labels to learn from.",
    "target": "A domain to predict for. Any labels that it has are hidden from training, and only used for scoring.",
    "source only": "Learned from the labelled rows as if all domains were alike. It is the score to beat.",
    "covariate shift": "The columns are distributed differently, but the rule that gives the label is the same.",
    "label shift": "The labels are more or less common, but each looks as before.",
    "conditional shift": "The same label shows differently in the columns, as with a new instrument.",
    "causal graph": "Has an arrow from one column to another where changing the first would change the second.",
    "edge": "A direct link between two columns in the graph. With a direction, it is an arrow.",
    "hidden cause": "Something that was not measured, and that causes two columns. It is drawn as a ↔ b.",
    "module": "The mechanism that makes one column from its causes. It is *changing* if it differs between domains.",
    "blanket": "The label's causes, its effects, and their other causes. Given those, no column says more about it.",
    "independent": "Knowing one of two columns says nothing about the other.",
    "held fixed": "Only rows with the same value in that column are compared.",
    "collider": "An effect of two causes. Holding it fixed makes those causes look related.",
    "p-value": "The chance of seeing this much dependence where there is none.",
    "significance level": "The p-value below which two columns count as dependent. A smaller one keeps fewer edges.",
    "PC": "A search for the causal graph, which tests whether two columns stay linked when others are held fixed.",
    "CD-NOD": "PC with the domain as one more variable. It also finds the changing modules.",
    "generator": "A model that makes up rows or images like those of a domain.",
    "θ": "The few numbers that tell the generator which domain to make. Each is a *coordinate*. It is read as *theta*.",
    "extrapolation": "A θ or a value beyond all that the model has seen. What it generates there is a guess.",
    "harmonise": "To move every real row to one domain, as if the same instruments had measured them all.",
    "MMD": "Maximum mean discrepancy: how far apart two sets of rows are. It is near 0 when they look alike.",
    "kernel": "Scores how alike two rows are. Its *width* is the distance at which they stop counting as alike.",
    "label prior": "How common each label is in a domain.",
    "stated prior": (
        "What you know of the label in a target: its classes' shares, its mean, or that it is as in the sources. "
        "Rows without labels often cannot show this."
    ),
    "reading": "One account of why a target's columns differ: its instruments do, or its cases do.",
    "estimated score": (
        "The score to expect on the rows without a label. Each of your labels is judged by a model that was fitted "
        "without it."
    ),
    "coverage": (
        "The share of the rows whose interval, or set of classes, should hold the true label. It can be trusted once "
        "the target has about twenty labels of its own."
    ),
    "verdict": (
        "What the checks say of a target's predictions, without its labels: *sound*; *cannot tell* which reading "
        "holds; *against* adapting, so the columns are left alone; or *doubtful*, because a check found a fault."
    ),
    "GDAN": "One generator for all columns. It learns a target's θ from rows without labels, and then predicts there.",
    "C-GDAN": "GDAN along a causal graph. Only the changing modules have a θ, and it predicts from the blanket.",
    "CAE": "The Causal AutoEncoder. It needs no target rows, and the label's blanket among its codes guides it.",
    "code": "One of the few numbers in which CAE sums up a row.",
    "seed": "The number that fixes every random choice, so that a result can be repeated.",
    "run": "One training, with its model and scores.",
}


def meaning(*words: str) -> str:
    """A help text that defines these words."""
    return "\n\n".join(f"**{word}.** {GLOSSARY[word]}" for word in words)
