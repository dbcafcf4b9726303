"""What the generative experts share: bars, their grammar, one causal model and one sampler."""
