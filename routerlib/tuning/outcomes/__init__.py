"""Routing judged by what each model really solved, where a prompt table says that."""
