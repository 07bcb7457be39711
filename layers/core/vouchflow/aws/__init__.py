"""The ports on DynamoDB, S3, Step Functions and EventBridge Scheduler, and their wiring in Lambda."""
