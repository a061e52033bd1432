"""Problems, channels and divergences: the data that everything else works on."""
