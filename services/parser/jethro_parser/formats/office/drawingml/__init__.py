"""DrawingML, in which slides, charts, SmartArt and the shapes of sheets have their text."""
