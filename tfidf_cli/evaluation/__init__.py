"""Measuring schemes on judged queries: effectiveness, tuning and length bias."""
