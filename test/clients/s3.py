"""Puts an object with an awkward key, and gets it back."""
import sys

import boto3
from botocore.config import Config

s3 = boto3.client(
    "s3",
    endpoint_url=sys.argv[1],
    region_name="us-east-1",
    aws_access_key_id="test-id",
    aws_secret_access_key=sys.argv[2],
    config=Config(signature_version="s3v4", s3={"addressing_style": "path", "payload_signing_enabled": True}),
)
place = {"Bucket": "bucket", "Key": "a b//c+d=é~(1)%.txt"}
s3.put_object(**place, Body=b"stored", Metadata={"note": "two  spaces"})
print(s3.get_object(**place, ResponseContentType="text/plain; a=b c")["Body"].read().decode())
