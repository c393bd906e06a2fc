"""Moving real rows to another θ, or under an intervention."""
