"""Sends one message twice. The SDK itself retries each 503 once."""
import sys

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

for _ in range(2):
    sqs = boto3.client(
        "sqs",
        endpoint_url=sys.argv[1],
        region_name="us-east-1",
        aws_access_key_id="test-id",
        aws_secret_access_key="test-key",
        config=Config(retries={"mode": "standard", "total_max_attempts": 2}),
    )
    try:
        sqs.send_message(QueueUrl=f"{sys.argv[1]}/1/jobs", MessageBody="hello")
    except ClientError:
        pass
