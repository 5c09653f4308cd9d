akin_test(deep akin_deep akin_graph akin_metrics)
