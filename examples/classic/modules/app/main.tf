variable "environment" {
  type = string
}

variable "replicas" {
  type = number
}

variable "settings" {
  description = "The application's environment variables"
  type        = map(string)
}

resource "terraform_data" "replica" {
  count = var.replicas
  input = var.settings
}

output "url" {
  value = "https://app.${var.environment}.example.com"
}

output "settings" {
  value = var.settings
}
