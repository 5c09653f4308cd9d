version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Get, Create and Update return the resource itself, and Delete returns Empty (AIP-131 and AIP-133 to AIP-135).
    - RPC_RESPONSE_STANDARD_NAME
    # So several calls return the same message.
    - RPC_REQUEST_RESPONSE_UNIQUE
  ignore_only:
    # Annotate and StreamPredict are SubmitAnswers and Predict over a stream, and take their requests.
    RPC_REQUEST_STANDARD_NAME:
      - proto/akin/v1/campaign.proto
      - proto/akin/v1/result.proto
