"""Moving real rows along θ, and following θ through ordered periods. Each back end does its own moving."""
