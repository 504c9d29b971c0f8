"""Paper B: ARIMA-Kriging, the cold core, and a tuned BiLSTM that forecasts it."""
