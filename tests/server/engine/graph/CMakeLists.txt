akin_test(graph akin_graph akin_metrics)
