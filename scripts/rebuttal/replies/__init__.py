"""Reading what a model wrote: its shape, its quotations and its verdict."""
