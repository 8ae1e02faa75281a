"""Networks, their batches and their weights files. All but `config.py` load torch."""
