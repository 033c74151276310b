"""The linker: which labels a name may stand for, what each thing is for, and what its adjectives say."""
