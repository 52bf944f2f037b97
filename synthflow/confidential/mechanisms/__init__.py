"""The only place that draws noise. Each mechanism carries its own cost."""
