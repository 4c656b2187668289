"""The jobs `plan` and `balance`, and the study of `economy`."""
