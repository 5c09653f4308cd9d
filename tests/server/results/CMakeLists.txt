akin_test(results akin_results)
