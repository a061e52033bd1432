"""The three components, live plots and the theme. Nothing here knows an exponent."""
