akin_test(hubness akin_hubness akin_kmeans akin_metrics)
