"""The parts of a site's report. They word and draw what the library found, and work nothing out themselves."""
