akin_test(kmeans akin_kmeans)
