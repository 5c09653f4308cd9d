akin_test(results akin_campaigns akin_results)
