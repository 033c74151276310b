"""The offline side: data, synthesis, models, training, evaluation and export."""
