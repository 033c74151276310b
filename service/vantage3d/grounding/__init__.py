"""From a scene and a sentence to a prediction: features, the model interface, the ensemble and the viewpoint."""
