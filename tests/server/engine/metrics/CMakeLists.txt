akin_test(metrics akin_metrics)
