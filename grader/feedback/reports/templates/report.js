addSteppers(document);
